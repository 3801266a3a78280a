#include "eventdb/support/text.hpp"
#include "results/result_fields.hpp"
#include "results/result_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <limits>

namespace evcheck {
namespace {

using result_fields::Hex;

/// Reads one JSON value, and knows the way to it for a message.
class Reader {
public:
    Reader(const Json& json, const std::string& file) : json_(json), file_(file) {}

    void required(const char* key, auto&& member) {
        const auto found = json_.find(key);
        if (found == json_.end()) {
            fail(fmt::format("an object with \"{}\"", key));
        }
        Reader(*found, this, key).read(member);
    }
    void optional(const char* key, auto&& member) {
        if (const auto found = json_.find(key); found != json_.end() && !found->is_null()) {
            Reader(*found, this, key).read(member);
        }
    }
    void nullable(const char* key, auto& member) { optional(key, member); }
    void flattened(const char* key, auto& member) {
        if (json_.contains(key)) {
            result_fields::fields(*this, member.emplace());
        }
    }
    /// A check that another program wrote may name its sources and no entries.
    void sources(Check& check) {
        std::vector<std::string> names;
        if (!json_.contains("claims")) {
            optional("sources", names);
        }
        for (std::string& name : names) {
            check.claims.push_back({std::move(name)});
        }
    }

    template <typename Value>
    void read(Value& value) {
        if (!json_.is_object()) {
            fail("an object");
        }
        result_fields::fields(*this, value);
    }

private:
    Reader(const Json& json, const Reader* parent, const char* key, std::size_t index = 0)
        : json_(json), file_(parent->file_), parent_(parent), key_(key), index_(index) {}

    std::string path() const {
        if (parent_ == nullptr) {
            return "";
        }
        const std::string above = parent_->path();
        return key_ == nullptr ? fmt::format("{}[{}]", above, index_)
                               : fmt::format("{}{}{}", above, above.empty() ? "" : ".", key_);
    }

    [[noreturn]] void fail(std::string_view wanted) const {
        throw FileError({file_}, fmt::format("{} should be {}",
                                             parent_ == nullptr ? "the result" : path(), wanted));
    }

    template <typename Value, typename Parse>
    void read_word(Value& value, Parse parse, std::string_view wanted) {
        const auto parsed =
            json_.is_string() ? parse(json_.get_ref<const std::string&>()) : std::nullopt;
        if (!parsed) {
            fail(wanted);
        }
        value = *parsed;
    }

    void read(std::string& text) {
        if (!json_.is_string()) {
            fail("a string");
        }
        text = json_.get<std::string>();
    }
    void read(bool& flag) {
        if (!json_.is_boolean()) {
            fail("true or false");
        }
        flag = json_.get<bool>();
    }
    void read(double& number) {
        constexpr double largest = 1e100; // so that sums of squares stay finite
        if (!json_.is_number() || json_.get<double>() < 0 || json_.get<double>() > largest) {
            fail("a number that is not negative");
        }
        number = json_.get<double>();
    }
    template <typename Whole>
    void read_whole(Whole& number) {
        if (!json_.is_number_integer() || json_ < 0 ||
            json_.get<std::uint64_t>() > std::numeric_limits<Whole>::max()) {
            fail("a whole number that is not negative");
        }
        number = json_.get<Whole>();
    }
    void read(unsigned& number) { read_whole(number); }
    void read(std::uint64_t& number) { read_whole(number); }
    void read(Hex<std::uint64_t>& word) {
        read_word(word.value, parse_number, "a string such as \"0x1b7\"");
    }
    void read(CpuId& cpu) { read_word(cpu, parse_cpu_id, "a CPU such as \"GenuineIntel-6-4F\""); }
    void read(Experiment& value) {
        read_word(value, parse_experiment, "an experiment that this evcheck knows");
    }
    void read(Verdict& value) {
        read_word(value, parse_verdict, "pass, fail, inconclusive or skipped");
    }
    void read(Party& value) {
        read_word(value, parse_party, "core, controllers, home-agents or workload");
    }
    void read(CountState& value) {
        read_word(value, parse_count_state, "counted, multiplexed, not counted or not supported");
    }
    void read(Range& range) {
        std::vector<double> ends;
        read(ends);
        if (ends.size() != 2 || ends[0] > ends[1]) {
            fail("[low, high]");
        }
        range = {ends[0], ends[1]};
    }
    template <typename Value>
    void read(std::optional<Value>& value) {
        read(value.emplace());
    }
    template <typename Value>
    void read(std::vector<Value>& values) {
        if (!json_.is_array()) {
            fail("a list");
        }
        for (std::size_t index = 0; index < json_.size(); ++index) {
            Reader(json_[index], this, nullptr, index).read(values.emplace_back());
        }
    }

    const Json& json_;
    const std::string& file_;
    const Reader* parent_ = nullptr;
    const char* key_ = nullptr; // null for an item of a list
    std::size_t index_ = 0;
};

void check_consistency(const Result& result, const std::string& file) {
    const auto require = [&file](bool holds, std::string_view list, std::size_t index,
                                 std::string_view fault) {
        if (!holds) {
            throw FileError({file}, fmt::format("{}[{}] {}", list, index, fault));
        }
    };
    for (std::size_t index = 0; index < result.runs.size(); ++index) {
        require(result.runs[index].trial < result.trials.size(), "runs", index,
                "names a trial that the file lacks");
    }
    for (std::size_t index = 0; index < result.counts.size(); ++index) {
        const std::optional<std::size_t>& run = result.counts[index].run;
        require(!run || *run < result.runs.size(), "counts", index,
                "names a run that the file lacks");
    }
    for (std::size_t index = 0; index < result.trials.size(); ++index) {
        const Trial& trial = result.trials[index];
        require(trial.controllers || !trial.home_agents, "trials", index,
                "has home agents and no controllers");
    }
}

Result result_from(const Json& document, const std::string& file) {
    Result result;
    Reader(document, file).read(result);
    check_consistency(result, file);
    if (result.file.empty()) {
        result.file = file;
    }
    return result;
}

} // namespace

bool holds_results(const Json& document) {
    return document.is_object() && document.contains("checks") && document.contains("counts");
}

std::vector<Result> results_from_json(const Json& document, const std::string& file) {
    if (!holds_results(document)) {
        throw FileError({file}, "not a result of 'evcheck run' or 'evcheck judge': it has no "
                                "\"checks\" and \"counts\"");
    }
    const auto parts = document.find("results");
    if (parts == document.end() || !parts->is_array()) {
        return {result_from(document, file)};
    }
    std::vector<Result> results;
    results.reserve(parts->size());
    for (const Json& part : *parts) {
        results.push_back(result_from(part, file));
    }
    return results;
}

} // namespace evcheck
