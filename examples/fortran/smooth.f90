! Places arrays that one thread has filled: OMP_PROC_BIND=spread OMP_PLACES=cores ./smooth
program smooth
  use numagauge
  implicit none
  integer, parameter :: rows = 1000, columns = 2400
  real(8), allocatable :: old(:, :), new(:, :)
  real(8) :: before
  integer :: column

  ! The main thread writes everything, so every page lands on its node.
  allocate (old(rows, columns), new(rows, columns))
  old = 3
  new = 0
  before = numagauge_local_fraction(new)

  if (numagauge_place(old, "first-touch") /= 0) error stop numagauge_error()
  if (numagauge_place(new, "first-touch") /= 0) error stop numagauge_error()

  ! A thread's part of an array is a run of its last index.
  !$omp parallel do schedule(static)
  do column = 1, columns
    new(2:, column) = (old(2:, column) + old(:rows - 1, column))/2
  end do

  print '(i0,a,i0,a)', nint(100*before), "% local before, ", &
    nint(100*numagauge_local_fraction(new)), "% after"
  print '(a,i0)', "sum ", nint(sum(new))
end program smooth
