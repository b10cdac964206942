#pragma once

#include <map>
#include <vector>

#include "analyzer/footprint/site.h"

namespace clang {
class CXXRecordDecl;
class FieldDecl;
}  // namespace clang

namespace vramfit {

using MemberUses = std::map<const clang::FieldDecl*, std::vector<Location>>;

/// The private pointers of `record`, if the file has all the code that can name them. Each comes
/// with the places that `Shape::Member::uses` asks for.
MemberUses closed_members(const clang::CXXRecordDecl& record);

}  // namespace vramfit
