// Arm's JSON, in which an entry's line is that of its code.
#include "validator/fix/arm_writer.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck::fix {
namespace {

class ArmWriter final : public PatchWriter {
public:
    explicit ArmWriter(const SourceText& text) : text_(text) {}

    Splices correct(const Repair& repair) const override {
        const auto parts = words(text_.line(repair.location.line), " \t\":,{}");
        const auto key = std::ranges::find(parts, "code");
        if (std::ranges::count(parts, "code") != 1 || key + 1 == parts.end()) {
            throw Unwritable("the entry's code is not on a line of its own");
        }
        const std::string_view old = key[1];
        const std::uint64_t code = repair.wanted()[Field::event];
        return {text_.replace(old, old.starts_with("0x") ? hex_literal(code, old.size() - 2, true)
                                                         : std::to_string(code))};
    }

private:
    const SourceText& text_;
};

} // namespace

std::unique_ptr<PatchWriter> make_arm_writer(const SourceText& text) {
    return std::make_unique<ArmWriter>(text);
}

} // namespace evcheck::fix
