#include "eventdb/support/text_file.hpp"

#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/environment.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <simdjson.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <functional>
#include <memory>

namespace evcheck {
namespace {

using namespace std::string_view_literals;

std::string read_bytes(int descriptor, const std::string& name) {
    const auto check_size = [&](std::size_t size) {
        if (size > max_file_bytes) {
            throw FileError({name}, fmt::format("larger than the limit of {} MiB for one file",
                                                max_file_bytes >> 20));
        }
    };
    struct stat status{};
    const auto expected =
        ::fstat(descriptor, &status) == 0 ? static_cast<std::size_t>(status.st_size) : 0;
    check_size(expected);
    // The spare bytes let simdjson read the text in place.
    std::string bytes(expected + 2 * simdjson::SIMDJSON_PADDING, '\0');
    std::size_t size = 0;
    for (;;) {
        if (size == bytes.size()) {
            bytes.resize(std::min(2 * size, max_file_bytes + 1));
        }
        const ssize_t got = ::read(descriptor, bytes.data() + size, bytes.size() - size);
        if (got < 0 && errno != EINTR) {
            throw FileError({name}, "cannot read: " + errno_text(errno));
        }
        if (got == 0) {
            // The files of /proc and /sys are shorter than they say, but stay so.
            if (size < expected && ::fstat(descriptor, &status) == 0 &&
                static_cast<std::size_t>(status.st_size) != expected) {
                throw FileError({name}, "the file was cut short while it was read");
            }
            bytes.resize(size);
            return bytes;
        }
        size += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
        check_size(size);
    }
}

/// iconv's name for UTF-16 or UTF-32, or null. Without a byte-order mark, UTF-16 shows as a zero in
/// every other byte of the opening ASCII text.
const char* wide_encoding(std::string_view bytes) {
    if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
        return "UTF-32";
    }
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        return "UTF-16";
    }
    std::string shape(bytes.substr(0, 4));
    std::ranges::replace_if(shape, std::identity(), 'x');
    return shape == "x\0x\0"sv ? "UTF-16LE" : shape == "\0x\0x"sv ? "UTF-16BE" : nullptr;
}

std::string to_utf8(std::string& bytes, const char* encoding, const std::string& name) {
    const std::shared_lock lock(environment_mutex);
    iconv_t opened = ::iconv_open("UTF-8", encoding);
    if (reinterpret_cast<std::intptr_t>(opened) == -1) {
        throw FileError({name}, fmt::format("cannot convert {}: {}", encoding, errno_text(errno)));
    }
    const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
    std::string text(2 * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = text.data();
    std::size_t unread = bytes.size();
    std::size_t room = text.size();
    const std::size_t unit = encoding == "UTF-32"sv ? 4 : 2;
    while (::iconv(opened, &in, &unread, &out, &room) != 0 && unread >= unit) {
        // Half a surrogate pair, say, becomes U+FFFD.
        out = std::ranges::copy("\ufffd"sv, out).out;
        room -= 3;
        in += unit;
        unread -= unit;
    }
    if (unread != 0) {
        throw FileError({name}, "ends in the middle of a UTF-16 or UTF-32 character");
    }
    text.resize(text.size() - room);
    return text;
}

} // namespace

bool is_utf8(std::string_view bytes) {
    const std::shared_lock lock(environment_mutex);
    return simdjson::validate_utf8(bytes);
}

TextFile decode_text(std::string name, std::string bytes) {
    if (const char* wide = wide_encoding(bytes)) {
        bytes = to_utf8(bytes, wide, name);
    }
    while (bytes.starts_with("\xef\xbb\xbf")) {
        bytes.erase(0, 3);
    }
    if (const std::size_t zero = bytes.find('\0'); zero != std::string::npos) {
        const bool packed = bytes.starts_with("\x1f\x8b") || bytes.starts_with("PK\x03\x04");
        throw FileError({name, line_at(bytes, zero)},
                        packed ? "a compressed file, not text; unpack it first"
                               : fmt::format("binary data, not text (byte {} is zero)", zero));
    }
    if (!is_utf8(bytes)) {
        bytes = to_utf8(bytes, "ISO-8859-1", name);
    }
    if (contains(bytes, "\r")) {
        bytes = replace_all(replace_all(bytes, "\r\r\n", "\n"), "\r\n", "\n");
        std::ranges::replace(bytes, '\r', '\n');
    }
    if (trim(bytes).empty()) {
        throw FileError({name}, "the file is empty");
    }
    return {std::move(name), std::move(bytes)};
}

TextFile read_text_file(const std::string& path) {
    if (path == "-") {
        return decode_text("<stdin>", read_bytes(STDIN_FILENO, "<stdin>"));
    }
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!file.is_open()) {
        throw FileError({path}, "cannot open: " + errno_text(errno));
    }
    return decode_text(path, read_bytes(file.get(), path));
}

std::optional<std::string> read_kernel_value(const std::string& path) {
    const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string value(std::size_t{16} << 10, '\0');
    const ssize_t got = file.is_open() ? ::read(file.get(), value.data(), value.size()) : -1;
    if (got < 0) {
        return std::nullopt;
    }
    value.resize(static_cast<std::size_t>(got));
    return std::string(trim(value));
}

unsigned line_at(std::string_view text, std::size_t offset) {
    // The compiler turns a loop of fixed length into vector instructions.
    constexpr std::size_t block = 64;
    unsigned line = 1;
    for (text = text.substr(0, offset); text.size() >= block; text.remove_prefix(block)) {
        std::uint8_t breaks = 0;
        for (std::size_t at = 0; at < block; ++at) {
            breaks = static_cast<std::uint8_t>(breaks + (text[at] == '\n' ? 1 : 0));
        }
        line += breaks;
    }
    return line + static_cast<unsigned>(std::ranges::count(text, '\n'));
}

} // namespace evcheck
