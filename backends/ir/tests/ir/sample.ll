target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%"{closure@a.rs:1}" = type { i8, i128, [5 x %Pair] }
%Pair = type { i8, i16 }

@data = private unnamed_addr constant { i8, ptr, <{ [3 x i8], i8 }> } { i8 7, ptr getelementptr inbounds (i8, ptr @local, i64 2), <{ [3 x i8], i8 }> <{ [3 x i8] c"\\\22\0A", i8 undef }> }, align 32
@local = internal thread_local(localdynamic) global [4 x i8] zeroinitializer, align 4
@outer = external global i8
@relative = constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @data to i64), i64 ptrtoint (ptr @relative to i64)) to i32)]
@other = alias void (), ptr @unknown

define void @memory(ptr sret(%"{closure@a.rs:1}") novel(1, 2) align 16 dereferenceable(64) %p, i64 %i) !dbg !4 {
start:
  %a = alloca i32, i32 3, align 4
    #dbg_declare(ptr %a, !4, !DIExpression(), !2)
  %q = getelementptr inbounds nuw %"{closure@a.rs:1}", ptr %p, i64 -1, i32 2, i64 %i, i32 1
  %v = load volatile i16, ptr %q, align 2, !dbg !2, !range !0, !noundef !1, !novel !1
  store atomic i16 %v, ptr @local syncscope("singlethread") release, align 2
  %x = cmpxchg weak ptr %a, i32 0, i32 1 acq_rel monotonic, align 4
  %y = extractvalue { i32, i1 } %x, 0
  %z = insertvalue { i32, i1 } poison, i32 %y, 0
  %w = atomicrmw umax ptr %a, i32 1 seq_cst, align 4
  fence acquire
  ret void
}

; Function Attrs: cold
define internal fastcc i8 @control(ptr %0) #0 personality ptr @unknown {
  %2 = invoke noundef range(i8 0, 3) i8 (ptr, ...) @"caf\C3\A9 au lait"(ptr byval([3 x i8]) @data, double 1.000000e+00) #0
          to label %"a b" unwind label %cleanup

"a b":                                            ; preds = %1
  %3 = phi i8 [ %2, %1 ], [ %4, %"a b" ]
  %4 = or disjoint i8 %3, 1
  switch i8 %4, label %to [
    i8 -1, label %"a b"
    i8 1, label %to
  ], !prof !1

cleanup:
  %5 = landingpad { ptr, i32 }
          cleanup
          catch ptr null
  resume { ptr, i32 } %5

to:
  tail call void asm sideeffect "", "r,~{memory}"(ptr %0), !srcloc !1
  call void %0(i1 true, metadata !1) [ "nonnull"(ptr %0) ]
  ret i8 %4
}

define <4 x i8> @vectors(<4 x i8> %v) {
  %s = shufflevector <4 x i8> %v, <4 x i8> splat (i8 1), <2 x i32> <i32 5, i32 poison>
  %c = icmp samesign ult <2 x i8> %s, zeroinitializer
  %b = bitcast <2 x i1> %c to i2
  %e = extractelement <4 x i8> %v, i2 %b
  %i = insertelement <4 x i8> %v, i8 %e, i64 0
  ret <4 x i8> %i
}

define void @unknown(i8 %x) {
  novel i8 %x, label %next
next:
  unreachable
}

declare i8 @"caf\C3\A9 au lait"(ptr, ...)

attributes #0 = { cold memory(argmem: read) "noreturn"="no" }

!named = !{!1}

!0 = !{i16 -1, i16 2, i16 5, i16 9}
!1 = !{}
!2 = !DILocation(line: 3, column: 4, scope: !4, inlinedAt: !3)
!3 = distinct !DILocation(line: 9, scope: !4)
!4 = distinct !DISubprogram(name: "file", file: !5, line: 1)
!5 = !DIFile(filename: "\C3\A9.rs", directory: "/")
