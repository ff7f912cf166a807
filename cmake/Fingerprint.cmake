# A script that writes OUTPUT, which defines support/version.h from VERSION and the sources in ROOT.
file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/src/*.h ${ROOT}/src/*.c ${ROOT}/src/*.cpp
     ${ROOT}/src/frontend/*.dojo ${ROOT}/include/*.h)
set(hashes "")
foreach(source IN LISTS sources)
  file(SHA256 ${ROOT}/${source} hash)
  string(APPEND hashes "${source} ${hash}\n")
endforeach()
string(SHA256 fingerprint "${VERSION} ${hashes}")
file(WRITE ${OUTPUT} "#include \"support/version.h\"
const char* dojo::version() { return \"${VERSION}\"; }
const char* dojo::source_fingerprint() { return \"${fingerprint}\"; }
")
