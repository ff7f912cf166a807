// Reading and rearranging the lines of a model.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "dojo/outline.h"

namespace dojo::language {

using Line = Outline::Line;
using Role = Outline::Role;
using Renaming = std::map<std::string, std::string>;
using NameSet = std::set<std::string>;

/// Its arguments and its results.
Line renamed(Line line, const Renaming& renaming);
Line reshaping(const std::string& source, const Outline::Value& result);

/// Whether it multiplies its first argument's rows by those of its second.
bool is_product(const Line& line);

/// Of a value whose dimensions are all numbers.
std::vector<std::int64_t> fixed_shape_of(const Outline::Value& value);
/// The parameters, and what each name is last given.
std::map<std::string, Outline::Value> values_of(const Outline& outline);

/// Those of the lines that lead from the `given` values to the `wanted` ones. Each name must be
/// given a value once.
std::vector<Line> lines_for(std::span<const Line> lines, NameSet wanted, const NameSet& given);

}  // namespace dojo::language
