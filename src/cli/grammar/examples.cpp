#include "cli/grammar/examples.h"

#include <map>
#include <string>

namespace dojo::cli {

void add_examples(CLI::App& app) {
  static const std::map<std::string, std::string> kExamples{
      {"dojo", "build softmax.dojo --size M=512 -o out"},
      {"check", "check softmax.dojo"},
      {"generate", "generate HuggingFaceTB/SmolLM2-135M-Instruct --prompt 'Why?'"},
      {"train",
       "train config.json --data sample.txt --steps 100 --batch 12 --context 64 -o trained"},
      {"transport", "transport --hamiltonian chain_hr.dat --energies -3..3 --points 61"},
      {"run", "run softmax.dojo --input x=x.npy --output y=y.npy"},
      {"build", "build softmax.dojo --size M=512 -o out"},
      {"tune", "tune softmax.dojo --size M=512 --typical N=4096 --budget 30s -o out"},
      {"bench", "bench softmax.dojo --size M=512 --typical N=4096"},
      {"learn", "learn softmax.dojo --size M=512 --size N=256 --budget 30s"},
      {"show", "show model.onnx"},
      {"grad", "grad softmax.dojo --wrt x"},
      {"sparsify", "sparsify model.onnx --sparsity 0.8 --block 32x32 -o pruned.onnx"},
      {"quantize", "quantize model.onnx --weights int4 -o small.onnx"},
      {"pack", "pack softmax.dojo --size M=512 --target avx2,neon -o bundle"},
      {"deploy", "deploy bundle -o deployed"},
      {"scale", "scale softmax.dojo --size M=512 --vary N=64..1024 --predict N=65536"},
      {"moves", "moves softmax.dojo --size M=512"},
      {"apply", "apply softmax.dojo out/softmax.schedule --size M=512"},
      {"play", "play softmax.dojo --size M=512 --typical N=4096"},
      {"explain", "explain softmax.dojo --size M=512 --typical N=4096 -o softmax.html"},
      {"store", "store list"},
      {"store list", "store list"},
      {"store export", "store export tuned.json"},
      {"store import", "store import tuned.json"},
      {"store clear", "store clear"},
      {"cache", "cache size"},
      {"cache size", "cache size"},
      {"cache prune", "cache prune --limit 500MB"},
      {"cache clear", "cache clear"},
      {"targets", "targets neon > board.json"},
      {"completion", "completion bash > dojo.bash"},
  };
  const CLI::App* const group = app.get_parent();
  const bool is_in_group = group != nullptr && group->get_parent() != nullptr;
  const std::string name = (is_in_group ? group->get_name() + " " : "") + app.get_name();
  app.footer("Example:\n  dojo " + kExamples.at(name));
  for (CLI::App* command : app.get_subcommands({})) {
    add_examples(*command);
  }
}

}  // namespace dojo::cli
