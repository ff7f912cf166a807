#include "core/target/cpuinfo.h"

#include <gtest/gtest.h>

#include "core/target/host.h"
#include "support/files.h"

namespace dojo {
namespace {

TEST(Cpuinfo, GivesTheWidestInstructionsThatEveryCoreHas) {
  const std::string haswell = "flags : lm sse2 avx fma f16c avx2";
  const std::string skylake = haswell + " avx512f avx512vl avx512bw avx512dq";
  const std::map<std::string, std::string_view> cases{
      {skylake, "avx512"},
      {skylake + "\n\n" + haswell, "avx2"},
      {haswell + " avx512f avx512cd avx512er", "avx2"},
      {"\xEF\xBB\xBF" + haswell + "\r\nvmx flags : ept\r\n", "avx2"},
      {"flags : lm sse2 avx f16c fma4", "x86-64"},
      {"flags : sse2", "portable"},
      {"Features : fp asimd sve\nCPU implementer : 0x46", "neon"},
      {"Features : half thumb neon vfpv4\nCPU implementer : 0x41", "portable"},
      {"isa : rv64imafdcv_zicsr", "rvv"},
      {"isa : rv64imafdc_zve32x_svpbmt", "portable"},
      {"isa : rv64imafdcsvinval", "portable"},
      {"isa : rv32imafdcv", "portable"},
      {"isa : rv64imafdcv\nmvendorid : 0x5b7\nmarchid : 0x0", "portable"},
      {"isa : rv64imafdcvu", "portable"},
      {"isa : rv64imafdcv\nuarch : thead,c906", "portable"},
      {"isa : rv64imafdcv_xtheadvector", "portable"},
      {"isa : rv64imafdcvxthead\nmvendorid : 0x5b7\nmarchid : 0x8000000009140d00", "rvv"},
      {"cpu : POWER9, altivec supported", "portable"},
      {"vendor_id : IBM/S390\nfeatures : esan3 vx", "portable"}};
  for (const auto& [text, target] : cases) {
    EXPECT_EQ(name_of(read_cpuinfo(text).value().instructions), target) << text;
  }
  EXPECT_FALSE(read_cpuinfo("MemTotal: 4 kB"));
}

TEST(Cpuinfo, AgreesWithWhatThisProcessorSays) {
  EXPECT_EQ(read_cpuinfo(read_file("/proc/cpuinfo")).value().instructions,
            target_named("host").instructions);
}

TEST(Cpuinfo, NamesAModelAsTheStoreKnowsIt) {
  const std::string model =
      model_in_cpuinfo("cpu family\t: 25\nmodel\t\t: 17\nmodel name\t: AMD EPYC\n",
                       target_named("avx512").instructions);
  EXPECT_EQ(model, "AMD EPYC (family 25, model 17, AVX-512)");
  EXPECT_EQ(instructions_of_model(model), target_named("avx512").instructions);
}

}  // namespace
}  // namespace dojo
