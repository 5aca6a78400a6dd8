! Fortran's ways to allocate. The tests find the lines by their comments.
! Usage: patterns SECONDS
program patterns
  use omp_lib
  implicit none
  integer, parameter :: n = 3 * 1024 * 1024
  real(8), allocatable :: u(:), v(:)
  real(8) :: coefficients(n), seconds, finish, total
  common /tables/ coefficients
  character(32) :: word
  integer :: i

  call get_command_argument(1, word)
  read (word, *) seconds
  allocate (u(n), v(n)) ! both
  u = 1 ! fills u
  coefficients = 2 ! fills tables
  !$omp parallel do schedule(static)
  do i = 1, n
    v(i) = i ! fills v
  end do

  finish = omp_get_wtime() + seconds
  do while (omp_get_wtime() < finish)
    !$omp parallel private(total)
    total = sum(coefficients(1:n:64))
    !$omp do schedule(static)
    do i = 1, n, 8
      u(i) = u(i) + v(i) + total ! uses
    end do
    !$omp end parallel
  end do
  print '(i1)', merge(1, 0, u(1) > 1)
end program
