// How a correction is written into each kind of table. A writer need not be sure of its result:
// the patched file is loaded and linted before anything is offered.
#pragma once

#include "eventdb/loaders/as_built.hpp"
#include "validator/fix/source_text.hpp"

#include <map>
#include <memory>

namespace evcheck::fix {

/// What one finding wants of one entry or line.
struct Repair {
    std::string name;
    Location location;
    const Table* table = nullptr;
    const Event* entry = nullptr; // null for a line that is malformed, and for a formula
    std::map<Field, Correction> fields;
    /// The new event code holds for all that share the entry's, and may go where they have it.
    bool moves_family = false;
    Aspect aspect = Aspect::encoding; // the finding's
    /// Where the table's tool misreads a line, and the loader knows what it should be.
    const BuildDifference* meant_line = nullptr;
    const TextEdit* edit = nullptr; // for a formula, which needs no writer

    bool is_malformed() const { return aspect == Aspect::syntax && edit == nullptr; }
    /// The entry's code with the new values.
    Code wanted() const;
};

/// For one file. Both functions throw Unwritable.
class PatchWriter {
public:
    virtual ~PatchWriter() = default;

    /// Two repairs may ask for the same splice, where their entries share a line.
    virtual Splices correct(const Repair& repair) const = 0;
    /// Writes a malformed line as it was plainly meant.
    virtual Splices respell(unsigned /*line*/) const {
        throw Unwritable("no right value is known");
    }
};

std::unique_ptr<PatchWriter> make_json_writer(const SourceText& text);
std::unique_ptr<PatchWriter> make_likwid_writer(const SourceText& text);
std::unique_ptr<PatchWriter> make_libpfm_writer(const SourceText& text);

/// Throws Unwritable.
[[noreturn]] void refuse_field(std::string_view format, Field field);

} // namespace evcheck::fix
