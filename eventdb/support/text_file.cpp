#include "eventdb/support/text_file.hpp"

#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <simdjson.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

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
            bytes.resize(size);
            return bytes;
        }
        size += static_cast<std::size_t>(std::max<ssize_t>(got, 0));
        check_size(size);
    }
}

void append_utf8(std::string& text, std::uint32_t point) {
    if (point < 0x80) {
        text += static_cast<char>(point);
        return;
    }
    const unsigned tail = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
    constexpr std::array<std::uint32_t, 4> lead{0, 0xc0, 0xe0, 0xf0};
    text += static_cast<char>(lead.at(tail) | point >> (6 * tail));
    for (unsigned i = tail; i-- > 0;) {
        text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3f));
    }
}

struct WideEncoding {
    std::size_t unit_bytes;
    bool big_endian;
};

std::optional<WideEncoding> wide_encoding(std::string_view bytes) {
    if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv)) {
        return WideEncoding{4, bytes[0] == '\0'};
    }
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
        return WideEncoding{2, bytes[0] == '\xfe'};
    }
    // Without a mark, UTF-16 shows as a zero in every other byte of the opening ASCII text.
    const std::string_view start = bytes.substr(0, 16);
    for (const bool big_endian : {false, true}) {
        bool fits = start.size() >= 4;
        for (std::size_t i = 0; i < start.size(); ++i) {
            fits = fits && (start[i] == '\0') == ((i % 2 == 0) == big_endian);
        }
        if (fits) {
            return WideEncoding{2, big_endian};
        }
    }
    return std::nullopt;
}

std::string from_wide(std::string_view bytes, WideEncoding encoding, const std::string& name) {
    if (bytes.size() % encoding.unit_bytes != 0) {
        throw FileError({name}, "ends in the middle of a UTF-16 or UTF-32 character");
    }
    const auto next_unit = [&] {
        std::uint32_t unit = 0;
        for (std::size_t i = 0; i < encoding.unit_bytes; ++i) {
            const char byte = bytes[encoding.big_endian ? i : encoding.unit_bytes - 1 - i];
            unit = unit << 8 | static_cast<unsigned char>(byte);
        }
        bytes.remove_prefix(encoding.unit_bytes);
        return unit;
    };
    std::string text;
    while (!bytes.empty()) {
        std::uint32_t point = next_unit();
        if (point >> 10 == 0xd800 >> 10 && !bytes.empty()) {
            point = 0x10000 + ((point & 0x3ff) << 10) + (next_unit() & 0x3ff);
        }
        const bool valid = point <= 0x10ffff && point >> 11 != 0xd800 >> 11;
        append_utf8(text, valid ? point : 0xfffd);
    }
    return text;
}

std::string from_latin1(std::string_view bytes) {
    std::string text;
    for (const char byte : bytes) {
        append_utf8(text, static_cast<unsigned char>(byte));
    }
    return text;
}

} // namespace

TextFile decode_text(std::string name, std::string bytes) {
    if (const auto wide = wide_encoding(bytes)) {
        bytes = from_wide(bytes, *wide, name);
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
    if (!simdjson::validate_utf8(bytes)) {
        bytes = from_latin1(bytes);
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
    return 1 + static_cast<unsigned>(std::ranges::count(text.substr(0, offset), '\n'));
}

} // namespace evcheck
