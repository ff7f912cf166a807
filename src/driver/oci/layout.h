// An image in the OCI image layout: a folder of blobs, each named by its SHA-256.
#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "driver/oci/archive.h"

namespace dojo::oci {

using Labels = std::map<std::string, std::string>;

/// 64 hexadecimal digits.
std::string sha256(std::string_view bytes);

struct Written {
  /// Of the image's manifest, as in `sha256:...`.
  std::string digest;
  std::size_t bytes = 0;
  /// The paths of the layers in the layout.
  std::vector<std::string> layers;
};

/// Writes a layout that holds one image, tagged `latest`, in the place of any earlier one.
Written write_image(const std::vector<Files>& layers, const Labels& labels,
                    const std::filesystem::path& directory);

/// The labels of the one image that a layout holds. Fails if it holds anything else.
Labels read_labels(const std::filesystem::path& directory);

struct Image {
  std::string digest;
  /// Of all the layers.
  Files files;
};

/// `place` is a layout's folder, or a tar of one, and may end in `:TAG`. Every blob is compared
/// with its digest. `accept` sees the labels before any layer is read, and may refuse them.
Image read_image(const std::string& place, const std::function<void(const Labels&)>& accept);

}  // namespace dojo::oci
