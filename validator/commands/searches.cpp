#include "validator/commands/searches.hpp"

#include "eventdb/cpu_models.hpp"

#include <algorithm>

namespace evcheck::commands {

Searches::Searches(LoadRequest request) : request_(std::move(request)) {
    request_.all_cpus = true;
}

bool Searches::may_load() const {
    constexpr std::size_t most_searches = 4;
    return by_code_.size() + by_name_.size() < most_searches;
}

const Listing* Searches::listing(const Unit& unit, const CodeSearch& codes) {
    auto found = std::ranges::find_if(
        by_code_, [&](const Found& earlier) { return earlier.codes.includes(codes); });
    if (found == by_code_.end()) {
        if (!may_load()) {
            return nullptr;
        }
        found = by_code_.insert(found, {codes, load_for_codes(request_, codes)});
    }
    return &found->listings.try_emplace(unit, found->database, unit).first->second;
}

const Database* Searches::tables_naming(const std::string& name) {
    if (!by_name_.contains(name)) {
        if (!may_load()) {
            return nullptr;
        }
        LoadRequest request = request_;
        request.only_names = {name};
        by_name_[name] = load_database(request);
    }
    return &by_name_.at(name);
}

void Listings::search_in(LoadRequest request) {
    searches_ = std::make_shared<Searches>(std::move(request));
}

const Database& Listings::tables_naming(const std::string& name) {
    const Database* narrow = searches_ && !all_cpus_ ? searches_->tables_naming(name) : nullptr;
    return narrow != nullptr ? *narrow : all_cpus();
}

std::vector<const Listing*> Listings::elsewhere(const std::string& pmu) {
    return elsewhere(pmu, {.events = std::bitset<256>().set()});
}

std::vector<const Listing*> Listings::elsewhere(const std::string& pmu, CodeSearch codes) {
    codes.pmus.insert(pmu);
    const auto listing_of = [&](const Unit& unit) {
        const Listing* narrow = searches_ && !all_cpus_ ? searches_->listing(unit, codes) : nullptr;
        return narrow != nullptr ? narrow : &of(all_cpus(), unit);
    };
    const CpuModel* own = find_model(cpu_);
    std::vector<const Listing*> others;
    for (const CpuModel& model : cpu_models_like(cpu_)) {
        const CpuId cpu = canonical(model.ids.front());
        if (!is_core_pmu(pmu)) {
            if (&model != own) {
                others.push_back(listing_of({cpu, pmu}));
            }
            continue;
        }
        for (const CoreType& core : model.cores) {
            if (&model != own) {
                others.push_back(listing_of({cpu, std::string(core.pmu)}));
            } else if (core.pmu != pmu) {
                others.push_back(&here(std::string(core.pmu)));
            }
        }
    }
    return others;
}

} // namespace evcheck::commands
