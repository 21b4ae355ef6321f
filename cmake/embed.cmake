# Writes OUTPUT, a C file that defines what src/device/sources.h declares, from FILES under ROOT.
foreach(name IN LISTS FILES)
  file(SHA256 "${ROOT}/${name}" own)
  string(SHA256 digest "${digest} ${name} ${own}")
  string(APPEND names "\"${name}\",\n")
  string(APPEND texts "(const char *)(const unsigned char[]){\n#embed \"${name}\" suffix(, 0)\n},\n")
endforeach()
list(LENGTH FILES count)
file(WRITE "${OUTPUT}" "#include \"device/sources.h\"
const int source_count = ${count};
const char source_digest[] = \"${digest}\";
const char *const source_names[] = {${names}};
const char *const source_texts[] = {${texts}};
")
