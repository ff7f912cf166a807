// A measurement as exports, bundles and the ranks of a cluster write it.
#pragma once

#include "support/json.h"
#include "tune/store/records.h"

namespace dojo::store {

Json measurement_json(const Measurement& measurement);
Measurement measurement_in(const JsonField& field);

}  // namespace dojo::store
