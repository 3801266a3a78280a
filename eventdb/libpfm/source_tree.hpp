// A checkout of libpfm4, read as text: its PMUs, and the models that get each.
#pragma once

#include "eventdb/libpfm/assignment.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/libpfm/source_entries.hpp"
#include "eventdb/loaders/c/decision.hpp"
#include "eventdb/loaders/table_builder.hpp"

namespace evcheck::libpfm {

/// Whether this is the lib/ folder of a libpfm4 tree.
bool is_source_folder(const std::string& folder);

class SourceTree {
public:
    struct Gap {
        std::string pmu;
        Location place;
        std::string cause;
    };

    /// `lib` is the tree's lib/ folder; `replaced` gives some files another text. Throws FileError.
    SourceTree(const std::string& lib, const std::map<std::string, std::string>& replaced);
    /// For files that are not on disk. `files` are the paths of the C files.
    SourceTree(const std::string& lib, c::Sources::Reader reader,
               const std::vector<std::string>& files);

    const std::string& version() const { return version_; }
    /// Those that lib/pfmlib_common.c lists, in its order; of identical boxes, the first.
    std::vector<PmuInfo> pmus() const;
    /// The tables whose detection functions accept the CPU. Throws FileError.
    std::vector<Assignment> detect(const CpuId& cpu);
    /// Whether the table is of no use unless a CPU gets it: a superseded name, the architectural
    /// events, or one whose CPUs give it its layout.
    bool is_spare(const PmuInfo& pmu) const;
    SourcePmu read(const PmuInfo& pmu);
    /// The PMUs that had to be left out, or that no model could be found for.
    const std::vector<Gap>& gaps() const { return gaps_; }

private:
    struct Definition {
        PmuInfo info;
        c::Unit* unit;
        Members members;
        Scheme scheme;
        bool is_spare;
        std::vector<CpuId> cpus; // where the detection function lists them, and is not followed
    };

    c::Unit& add_unit(const c::Sources::File& file, const std::string& lib);
    void define(c::Unit& unit, const c::Object& object);
    bool accepts(const Definition& pmu, const CpuId& cpu);

    c::Sources sources_;
    c::Symbols symbols_;
    std::deque<c::Unit> units_;
    std::vector<Definition> definitions_;
    std::string version_ = "source";
    std::vector<Gap> gaps_;
};

/// The tree at the origin's path. If the origin has a name, only the tables of that header.
loaders::Tables load_source_tree(const loaders::LoadContext& context,
                                 const loaders::TableOrigin& origin);

/// As those for the installed library.
std::vector<AssignedPmu> assign_pmus(const LoadRequest& request, Reach reach, SourceTree& tree);
std::unique_ptr<Table> load_table(const loaders::LoadContext& context, const AssignedPmu& assigned,
                                  SourceTree& tree);

} // namespace evcheck::libpfm
