cmake_minimum_required(VERSION 3.25)
project(Dojo VERSION 0.1.0 LANGUAGES C CXX)

option(DOJO_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(DOJO_PYTHON "Build the Python package, for Python_EXECUTABLE" OFF)
option(DOJO_WERROR "Treat warnings as errors" OFF)
option(DOJO_FUZZ "Build the fuzzers, and everything with sanitisers (needs Clang)" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

# Most of Dojo gains nothing from -O3, which takes far longer to compile.
string(REPLACE -O3 -O2 CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

if(DOJO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=undefined)
  add_link_options(-fsanitize=fuzzer-no-link,address,undefined)
endif()

include(cmake/Components.cmake)
include(cmake/MoveTables.cmake)

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isl REQUIRED IMPORTED_TARGET isl)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Each component may use only those on earlier lines.
dojo_component(support USES fmt::fmt-header-only PkgConfig::xxhash)
dojo_component(ir USES dojo_support)
dojo_component(target USES dojo_support)
dojo_component(analysis USES dojo_ir PkgConfig::isl)
dojo_component(interpreter USES dojo_ir)
dojo_component(notation USES dojo_analysis)
dojo_component(moves USES dojo_notation)
dojo_component(lower USES dojo_analysis dojo_target)
dojo_component(emit USES dojo_lower)
dojo_component(run USES dojo_emit dojo_interpreter ${CMAKE_DL_LIBS})
dojo_component(expert USES dojo_moves dojo_target)
dojo_component(cost USES dojo_analysis dojo_target)
dojo_component(game USES dojo_cost dojo_expert dojo_run)
dojo_component(store USES dojo_expert dojo_notation PkgConfig::sqlite nlohmann_json::nlohmann_json)
dojo_component(search USES dojo_cost dojo_run dojo_store)
dojo_component(report USES dojo_store)
dojo_component(driver USES dojo_game dojo_report dojo_search)
dojo_add_move_tables(dojo_report)
dojo_add_fingerprint(dojo_driver)
# The check works on long runs of elements, and relies on -O3 to vectorise them.
target_compile_options(dojo_interpreter PRIVATE $<$<CONFIG:Release>:-O3>)
target_compile_options(dojo_run PRIVATE $<$<CONFIG:Release>:-O3>)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(dojo_cli ${cli_sources})
target_link_libraries(dojo_cli PRIVATE dojo_driver CLI11::CLI11 nlohmann_json::nlohmann_json
                                       PkgConfig::libedit)
set_target_properties(dojo_cli PROPERTIES OUTPUT_NAME dojo)
dojo_warnings(dojo_cli)
# These two are slow to optimise, and do nothing that takes time.
set_source_files_properties(src/cli/main.cpp src/cli/json.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(NOT SKBUILD)
  include(cmake/Package.cmake)
endif()

if(DOJO_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
  add_subdirectory(python)
endif()

if(DOJO_FUZZ)
  add_subdirectory(tests/fuzz)
endif()

if(DOJO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
