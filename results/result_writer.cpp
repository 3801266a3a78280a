#include "results/json_mapping.hpp"
#include "results/result_json.hpp"

namespace evcheck {
namespace {

Json document_of(const Result& result, std::string_view command) {
    Json document = new_document(command);
    result_fields::Writer writer(document);
    result_fields::fields(writer, result);
    return document;
}

} // namespace

Json results_to_json(const std::vector<Result>& results, std::string_view command) {
    if (results.size() == 1) {
        return document_of(results.front(), command);
    }
    Json document = new_document(command);
    for (const char* key : {"checks", "counts", "runs", "results"}) {
        document[key] = Json::array();
    }
    for (const Result& result : results) {
        Json part = document_of(result, command);
        for (const char* key : {"checks", "counts", "runs"}) {
            for (Json item : part[key]) {
                item["file"] = result.file;
                document[key].push_back(std::move(item));
            }
        }
        document["results"].push_back(std::move(part));
    }
    return document;
}

} // namespace evcheck
