// Dojo's C++ API: build a kernel or a model, call it, and write its C library. Failures throw
// dojo::Error.
#pragma once

#include "dojo/kernel.h"
#include "dojo/model.h"
#include "dojo/pruning.h"
