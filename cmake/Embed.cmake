# Script: writes a layer's data files into ${output} as string literals. data/NAME is called NAME,
# and hardware/TARGET/data/NAME is called TARGET/NAME.
file(GLOB_RECURSE paths RELATIVE ${folder} ${folder}/data/* ${folder}/hardware/*/data/*)
list(SORT paths)
list(LENGTH paths count)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${folder}/${path} content)
  string(REGEX REPLACE "hardware/|data/" "" name ${path})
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
