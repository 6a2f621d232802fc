; In the form in which rustc emits the functions of an exported project.
target triple = "x86_64-unknown-linux-gnu"

@table = private unnamed_addr constant [4 x i8] c"a@b;", align 1
@place = private unnamed_addr constant <{ ptr }> <{ ptr @missing }>, align 8
@counter = internal global i8 0, align 1
@VEQ_STAGE = external global i64

define noundef range(i64 0, 256) i64 @indexed(i8 noundef %a0, i32 noundef %at) unnamed_addr #0 {
start:
  store volatile i64 1, ptr @VEQ_STAGE, align 8, !noalias !3
  %box = tail call ptr @_RNvCs1_7___rustc12___rust_alloc(i64 noundef range(i64 1, 99) 34, i64 2) #1
  %fits = icmp ult i8 %a0, 4
  br i1 %fits, label %"read<u8>.exit", label %panic, !prof !4

"read<u8>.exit":                                  ; preds = %start
  %index = zext i8 %a0 to i64
  %address = getelementptr inbounds i8, ptr @table, i64 %index
  %byte = load i8, ptr %address, align 1, !noundef !5
  tail call void @llvm.assume(i1 %fits)
  %bits = tail call i8 @llvm.ctpop.i8(i8 %byte) #3
  %word = zext i8 %bits to i64
  ret i64 %word

panic:                                            ; preds = %start
; call core::panicking::panic_bounds_check
  tail call void @_ZN4core9panicking18panic_bounds_check17h0E(ptr noalias captures(address, read_provenance) @place) #2
  unreachable
}

define i64 @looping(i8 noundef %a0, i32 noundef %at) unnamed_addr #0 {
start:
  br label %again

again:                                            ; preds = %again, %start
  %left = phi i8 [ %a0, %start ], [ %next, %again ]
  %next = lshr i8 %left, 1
  switch i8 %next, label %again [
    i8 0, label %done
  ]

done:
  call void @_ZN3std7process5abort17h0E()
  unreachable
}

define i64 @calling(i8 noundef %a0, i32 noundef %at) unnamed_addr #0 {
start:
  %word = tail call i64 @helper(i8 %a0)
  ret i64 %word
}

define i64 @counting(i8 noundef %a0, i32 noundef %at) unnamed_addr #0 {
start:
  store i8 %a0, ptr @counter, align 1
  ret i64 0
}
