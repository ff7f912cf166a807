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

find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(cbc REQUIRED IMPORTED_TARGET cbc)
pkg_check_modules(curl REQUIRED IMPORTED_TARGET libcurl)
pkg_check_modules(isl REQUIRED IMPORTED_TARGET isl)
pkg_check_modules(libarchive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(libcrypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(libedit REQUIRED IMPORTED_TARGET libedit)
pkg_check_modules(sqlite REQUIRED IMPORTED_TARGET sqlite3)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

# Each component may use only those on earlier lines. scripts/layers.py has the rule for the groups.
dojo_component(support IN support USES fmt::fmt-header-only nlohmann_json::nlohmann_json PkgConfig::xxhash)

dojo_component(ir IN core/ir USES dojo_support)
dojo_component(target IN core/target USES dojo_support)
dojo_component(analysis IN core/analysis USES dojo_ir PkgConfig::isl)
dojo_component(interpreter IN core/interpreter USES dojo_ir)
dojo_component(sparse IN core/sparse USES dojo_analysis)
dojo_component(moves IN core/moves USES dojo_analysis)
dojo_component(grad IN core/grad USES dojo_moves PkgConfig::cbc)
dojo_component(graph IN core/graph USES dojo_grad dojo_interpreter dojo_sparse)

dojo_component(notation IN frontend/notation USES dojo_moves dojo_sparse)
dojo_component(onnx IN frontend/onnx USES dojo_graph)

dojo_component(lower IN backend/lower USES dojo_analysis dojo_target)
dojo_component(emit IN backend/emit USES dojo_lower)
dojo_component(run IN backend/run USES dojo_emit dojo_interpreter ${CMAKE_DL_LIBS})

dojo_component(expert IN tune/expert USES dojo_moves dojo_target)
dojo_component(cost IN tune/cost USES dojo_analysis dojo_target)
dojo_component(game IN tune/game USES dojo_cost dojo_expert dojo_notation dojo_run)
dojo_component(store IN tune/store USES dojo_expert dojo_notation PkgConfig::sqlite)
dojo_component(search IN tune/search USES dojo_cost dojo_run dojo_store)
dojo_component(learn IN tune/learn USES dojo_grad dojo_search PkgConfig::curl)

dojo_component(oci IN driver/oci USES dojo_support PkgConfig::libarchive PkgConfig::libcrypto)
dojo_component(report IN driver/report USES dojo_store)
dojo_component(driver IN driver/build driver/call driver/bench driver/tune
               USES dojo_game dojo_learn dojo_onnx dojo_report)
dojo_component(bundle IN driver/bundle USES dojo_driver dojo_oci)
dojo_component(cluster IN driver/cluster USES dojo_driver)
dojo_component(api IN driver/api USES dojo_driver)

dojo_component(scaling IN apps/scaling USES dojo_api PkgConfig::utf8proc)

dojo_embed_text(dojo_run src/backend/run/plain/host.h)
dojo_embed_text(dojo_run src/backend/run/plain/runtime.c)
dojo_embed_text(dojo_bundle src/driver/bundle/shipped/bundle.cmake)
dojo_embed_text(dojo_bundle src/driver/bundle/shipped/check.c)
dojo_embed_text(dojo_bundle src/driver/bundle/shipped/probe.c)
dojo_embed_text(dojo_cluster src/driver/cluster/relay.c)
dojo_embed_text(dojo_learn src/tune/learn/network.dojo)
target_include_directories(dojo_onnx SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(dojo_scaling PRIVATE Eigen3::Eigen)
dojo_add_fingerprint(dojo_driver)
# The check works on long runs of elements, and relies on -O3 to vectorise them.
target_compile_options(dojo_interpreter PRIVATE $<$<CONFIG:Release>:-O3>)
target_compile_options(dojo_run PRIVATE $<$<CONFIG:Release>:-O3>)

file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
set(grammar_sources ${cli_sources})
list(FILTER grammar_sources INCLUDE REGEX "/src/cli/grammar/")
list(REMOVE_ITEM cli_sources ${grammar_sources})

add_library(dojo_grammar OBJECT ${grammar_sources})
target_link_libraries(dojo_grammar PRIVATE dojo_scaling CLI11::CLI11)
dojo_compile_as_one(dojo_grammar)
dojo_warnings(dojo_grammar)
foreach(shell bash fish zsh)
  dojo_embed_text(dojo_grammar share/completion/dojo.${shell})
endforeach()

add_executable(dojo_cli ${cli_sources})
target_link_libraries(dojo_cli PRIVATE dojo_bundle dojo_cluster dojo_grammar dojo_scaling PkgConfig::libedit)
set_target_properties(dojo_cli PROPERTIES OUTPUT_NAME dojo)
dojo_compile_as_one(dojo_cli)
dojo_warnings(dojo_cli)
# These two are slow to optimise, and do nothing that takes time.
target_compile_options(dojo_grammar PRIVATE -O0)
set_source_files_properties(src/cli/json.cpp PROPERTIES COMPILE_OPTIONS -O0)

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
