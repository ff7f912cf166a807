program main
  use softmax_module
  implicit none
  ! The kernel's [N, M] is (M, N) here, so each column is one of its rows.
  real(c_float) :: x(3, 2) = reshape([1, 2, 3, 0, 0, 0], [3, 2])
  real(c_float) :: y(3, 2)

  if (softmax(x, y, n=2_c_int64_t, m=3_c_int64_t) /= 0) error stop "softmax failed"
  print "(f5.3, 2(1x, f5.3))", y
end program
