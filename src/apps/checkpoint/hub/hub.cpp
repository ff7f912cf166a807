#include "apps/checkpoint/hub/hub.h"

#include <algorithm>

#include "apps/checkpoint/folder/folder.h"
#include "apps/checkpoint/folder/shards.h"
#include "apps/checkpoint/hub/cache.h"
#include "apps/checkpoint/hub/download.h"
#include "apps/checkpoint/hub/environment.h"
#include "apps/checkpoint/input.h"
#include "support/suggest.h"

namespace dojo::checkpoint::hub {
namespace {

namespace fs = std::filesystem;

/// One commit of a repository, as far as it is in the cache.
class Snapshot {
 public:
  Snapshot(const Name& name, std::string commit, const Progress& progress)
      : repository_(name.repository),
        cache_(repository_),
        commit_(std::move(commit)),
        progress_(progress) {}

  fs::path folder() const { return cache_.snapshot(commit_); }
  bool has(const std::string& file) const { return cache_.has(commit_, file); }
  bool is_settled(const std::string& file) const {
    return has(file) || cache_.lacks(commit_, file);
  }

  bool has_weights() const {
    if (!has("config.json")) return false;
    if (has(kWeightsFile)) return true;
    return has(kIndexFile) &&
           std::ranges::all_of(read_index(folder() / kIndexFile),
                               [this](const auto& shard) { return has(shard.first); });
  }

  /// Whether it is known how an embedding model pools. Not knowing would give wrong vectors.
  bool knows_pooling() const {
    if (has("modules.json")) return is_settled("1_Pooling/config.json");
    return is_settled("modules.json") || read_config(folder()).at("model_type") != "bert";
  }

  /// Other programs fetch only what they need, and do not always note what a repository lacks.
  bool has_side_files() const {
    return is_settled("tokenizer.json") && is_settled("tokenizer_config.json") && knows_pooling();
  }

  void store(const RemoteFile& remote) const {
    if (has(remote.name)) return;
    const bool is_weights = remote.name.ends_with(".safetensors") || remote.name.ends_with(".gguf");
    if (!is_weights && std::cmp_greater(remote.size, kLargestSideFile)) {
      fail("{} of {} is over the limit of {} bytes", remote.name, repository_, kLargestSideFile);
    }
    const Descriptor lock = cache_.lock_blob(remote.etag);
    if (has(remote.name)) return;
    if (!is_present(cache_.blob(remote.etag)))
      download(remote, cache_.blob(remote.etag), progress_);
    cache_.link(commit_, remote.name, remote.etag);
  }

  /// False if the commit has no such file.
  bool fetch(const std::string& file) const {
    if (is_settled(file)) return has(file);
    const std::optional<RemoteFile> remote = look_up(repository_, commit_, file);
    if (remote) {
      store(*remote);
    } else {
      cache_.record_lack(commit_, file);
    }
    return remote.has_value();
  }

  void fetch_side_files() const {
    for (const std::string file : kSideFiles) {
      const bool is_a_module =
          file == "1_Pooling/config.json" || file == "sentence_bert_config.json";
      if (!is_a_module || has("modules.json")) fetch(file);
    }
  }

  void fetch_weights() const {
    if (!has(kIndexFile) && fetch(kWeightsFile)) return;
    if (!fetch(kIndexFile)) {
      fail(
          "{} has no {} or {}; Dojo never reads a pickle such as pytorch_model.bin, which can run "
          "code",
          repository_, kWeightsFile, kIndexFile);
    }
    for (const auto& [shard, tensors] : read_index(folder() / kIndexFile)) {
      if (!fetch(shard))
        fail("the shard {} of {} is missing; {} names it", shard, repository_, kIndexFile);
    }
  }

 private:
  std::string repository_;
  Cache cache_;
  std::string commit_;
  const Progress& progress_;
};

std::string owner_of(const Name& name) {
  return name.repository.substr(0, name.repository.find('/'));
}

/// A mistyped path, which may be private, is not for the hub to see.
bool looks_local(const Name& name) { return !name.has_revision && is_present(owner_of(name)); }

void require_network(const Name& name, const Cache& cache) {
  const std::string path = name.file.empty() ? name.repository : name.repository + "/" + name.file;
  if (looks_local(name)) {
    fail("{0} does not exist, though {1} does; if you mean a model on the hub, write {0}@main",
         path, owner_of(name));
  }
  if (is_offline()) {
    fail(
        "{} is not here, nor whole in {} at the revision {}, and HF_HUB_OFFLINE forbids a "
        "download{}",
        path, cache.root().string(), name.revision,
        did_you_mean(name.repository, cache.repositories()));
  }
}

void top_up(const Name& name, const Snapshot& snapshot) {
  if (snapshot.has_side_files() || is_offline() || looks_local(name)) return;
  try {
    snapshot.fetch_side_files();
  } catch (const Unavailable& error) {
    if (snapshot.knows_pooling()) return;
    fail("{}. The cache does not say how the model pools; HF_HUB_OFFLINE=1 uses it as it is",
         error.what());
  }
}

std::optional<fs::path> find_cached(const Name& name, const Cache& cache,
                                    const Progress& progress) {
  const std::optional<std::string> commit = cache.commit_of(name.revision);
  if (!commit) return std::nullopt;
  const Snapshot snapshot(name, *commit, progress);
  if (!name.file.empty()) {
    if (!snapshot.has(name.file)) return std::nullopt;
    return snapshot.folder() / name.file;
  }
  if (!snapshot.has_weights()) return std::nullopt;
  top_up(name, snapshot);
  return snapshot.folder();
}

RemoteFile look_up_first_file(const Name& name) {
  const std::string file = name.file.empty() ? "config.json" : name.file;
  if (auto remote = look_up(name.repository, name.revision, file)) return *remote;
  if (!name.file.empty()) fail("the hub has no file {} in {}", file, name.repository);
  fail("the hub has no config.json in {0}; check the name, or for a GGUF file write {0}/FILE.gguf",
       name.repository);
}

}  // namespace

fs::path locate(const Name& name, const Progress& progress) {
  const Cache cache(name.repository);
  if (auto path = find_cached(name, cache, progress)) return *path;
  require_network(name, cache);

  const RemoteFile first = look_up_first_file(name);
  const Snapshot snapshot(name, first.commit, progress);
  snapshot.store(first);
  if (name.file.empty()) {
    // What cannot be run is refused before its weights are fetched. They come last, so that a
    // snapshot that has them is whole.
    read_config(snapshot.folder());
    snapshot.fetch_side_files();
    snapshot.fetch_weights();
  }
  cache.record_commit(name.revision, first.commit);
  return name.file.empty() ? snapshot.folder() : snapshot.folder() / name.file;
}

}  // namespace dojo::checkpoint::hub
