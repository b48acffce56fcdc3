// skia-safe 0.93 was written for Skia 145. Skia 146 dropped this header, of which the bindings
// use nothing, and the overload below.
#pragma once

#include "include/core/SkPath.h"
#include "include/core/SkPathBuilder.h"
#include "include/core/SkPathUtils.h"

namespace skpathutils {
inline bool FillPathWithPaint(const SkPath& source, const SkPaint& paint, SkPath* result,
                              const SkRect* cull, const SkMatrix& matrix) {
    SkPathBuilder builder;
    const bool filled = FillPathWithPaint(source, paint, &builder, cull, matrix);
    *result = builder.detach();
    return filled;
}
}  // namespace skpathutils
