// Text that knows where in a script each of its bytes was written, so that it can be corrected
// there.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck::commands::shell {

/// Some bytes of the script.
struct Origin {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    // The quotes around them, at any level of sh -c.
    bool in_single = false;
    bool in_double = false;
    bool bare = true;      // no quotes at the innermost level
    bool expanded = false; // they came by way of a variable
};

struct Text {
    std::string bytes;
    std::vector<Origin> origins;

    static Text of_script(std::string_view script) {
        Text text{std::string(script), {}};
        text.origins.reserve(script.size());
        for (std::uint32_t at = 0; at < script.size(); ++at) {
            text.origins.push_back({at, at + 1});
        }
        return text;
    }

    /// Bytes that all stand for one piece of the script.
    void append(std::string_view added, const Origin& origin) {
        bytes += added;
        origins.resize(bytes.size(), origin);
    }

    void append(const Text& added) {
        bytes += added.bytes;
        origins.insert(origins.end(), added.origins.begin(), added.origins.end());
    }

    Text slice(std::size_t from, std::size_t to) const {
        return {bytes.substr(from, to - from),
                {origins.begin() + static_cast<std::ptrdiff_t>(from),
                 origins.begin() + static_cast<std::ptrdiff_t>(to)}};
    }

    /// Equal bytes from different places are different texts: each is corrected in its own.
    bool operator==(const Text& other) const {
        return bytes == other.bytes &&
               (bytes.empty() || origins.front().begin == other.origins.front().begin);
    }
};

/// One word as a program receives it.
struct Field {
    Text text;
    Origin word;       // the word of the script that it came from
    bool whole = true; // that word gave no other field
};

} // namespace evcheck::commands::shell
