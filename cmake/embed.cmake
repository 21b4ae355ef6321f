# Writes OUTPUT, a C file that defines what src/device/sources.h declares, from FILES under ROOT.
foreach(name IN LISTS FILES)
  file(READ "${ROOT}/${name}" hex HEX)
  string(SHA256 digest "${digest} ${name} ${hex}")
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND names "\"${name}\",\n")
  string(APPEND texts "\"${escaped}\",\n")
endforeach()
list(LENGTH FILES count)
file(WRITE "${OUTPUT}" "#include \"device/sources.h\"
const int source_count = ${count};
const char source_digest[] = \"${digest}\";
const char *const source_names[] = {${names}};
const char *const source_texts[] = {${texts}};
")
