# What `cpack` needs to write a .deb of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME dojo)
set(CPACK_PACKAGE_CONTACT "The Dojo project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Compiles tensor programs into fast, checked C libraries")
set(CPACK_PACKAGE_DESCRIPTION "The dojo command, and the C++ library with its CMake package.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Dojo compiles the C that it writes.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | clang, libc6-dev")
include(CPack)
