"""Bodies for `shuffles.pack`. LLVM's own is slow on Zen 4, and a branch for each lane without AVX-512."""

INTRINSIC = "llvm.masked.compressstore.v8i64"
NAME = "pack"

_IN_A_REGISTER = f"""
define void @{NAME}(<8 x i64> %vector, ptr %target, <8 x i1> %lanes) alwaysinline {{
  %packed = call <8 x i64> @llvm.experimental.vector.compress(
    <8 x i64> %vector, <8 x i1> %lanes, <8 x i64> undef)
  store <8 x i64> %packed, ptr %target, align 4
  ret void
}}
"""


def _order(lanes: int) -> str:
    """Where the 32-bit halves of these of four lanes lie, and then anything."""
    halves = [half for half in range(8) if lanes >> half // 2 & 1]
    return f"<8 x i32> <{', '.join(f'i32 {half}' for half in (halves + [0] * 8)[:8])}>"


_BY_TABLE = f"""
@orders = internal constant [16 x <8 x i32>] [{", ".join(map(_order, range(16)))}]

define internal ptr @pack_half(<4 x i64> %vector, ptr %target, i64 %lanes) alwaysinline {{
  %place = getelementptr <8 x i32>, ptr @orders, i64 %lanes
  %order = load <8 x i32>, ptr %place
  %halves = bitcast <4 x i64> %vector to <8 x i32>
  %packed = call <8 x i32> @llvm.x86.avx2.permd(<8 x i32> %halves, <8 x i32> %order)
  store <8 x i32> %packed, ptr %target, align 4
  %length = call i64 @llvm.ctpop(i64 %lanes)
  %end = getelementptr i64, ptr %target, i64 %length
  ret ptr %end
}}

define void @{NAME}(<8 x i64> %vector, ptr %target, <8 x i1> %lanes) alwaysinline {{
  %byte = bitcast <8 x i1> %lanes to i8
  %bits = zext i8 %byte to i64
  %low_bits = and i64 %bits, 15
  %high_bits = lshr i64 %bits, 4
  %low = shufflevector <8 x i64> %vector, <8 x i64> poison, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %high = shufflevector <8 x i64> %vector, <8 x i64> poison, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %middle = call ptr @pack_half(<4 x i64> %low, ptr %target, i64 %low_bits)
  call ptr @pack_half(<4 x i64> %high, ptr %middle, i64 %high_bits)
  ret void
}}
"""


def body_for(processor: str, features: str) -> str:
    """As LLVM assembly."""
    only_avx2 = processor == "x86-64-v3" or ("+avx2" in features and "+avx512f" not in features)
    return _BY_TABLE if only_avx2 else _IN_A_REGISTER
