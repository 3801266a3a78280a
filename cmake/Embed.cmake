# Script: writes the text files under ${folder} into ${output} as string literals.
file(GLOB_RECURSE names RELATIVE ${folder} ${folder}/*)
list(SORT names)
list(LENGTH names count)
set(entries "")
foreach(name IN LISTS names)
  file(READ ${folder}/${name} content)
  string(APPEND entries "    File{\"${name}\", R\"evcheck_data(${content})evcheck_data\"},\n")
endforeach()
file(WRITE ${output} "// Generated from ${layer}/data.
#include \"${layer}/embedded.hpp\"

#include <array>
#include <stdexcept>
#include <string>

namespace evcheck::${layer}_data {

constexpr std::array<File, ${count}> all_files{
${entries}};

std::span<const File> files() { return all_files; }

std::string_view text(std::string_view name) {
    for (const File& file : all_files) {
        if (file.name == name) {
            return file.text;
        }
    }
    throw std::out_of_range(\"no embedded file \" + std::string(name));
}

}
")
