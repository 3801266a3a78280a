#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace evcheck {

/// Text that may be read some way past its end, as simdjson needs.
struct PaddedText {
    std::string name;
    std::string_view text;
    std::size_t readable = 0;
};

/// A large file, read into pages that are mapped all at once: a string would fault on each.
class MappedText {
public:
    /// Nothing unless read_text_file() would give the very same bytes; then use that, which also
    /// says what is wrong with a file.
    static std::optional<MappedText> open(const std::string& path);

    const PaddedText& content() const { return content_; }

private:
    struct Unmap {
        std::size_t size;
        void operator()(void* start) const;
    };

    MappedText(const std::string& path, void* start, std::size_t size, std::size_t readable)
        : mapping_(start, Unmap{readable}),
          content_{path, {static_cast<const char*>(start), size}, readable} {}

    std::unique_ptr<void, Unmap> mapping_;
    PaddedText content_;
};

} // namespace evcheck
