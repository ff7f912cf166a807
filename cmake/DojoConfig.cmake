include(${CMAKE_CURRENT_LIST_DIR}/DojoTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/DojoAddLibrary.cmake)
