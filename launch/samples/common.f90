! Announces its threads, as STREAM does, and only then fills arrays in a COMMON block. It prints a
! checksum, and with an argument the share of their pages that are on their users' nodes.
program common_block
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    ! The arguments of libc's syscall are all passed as machine words.
    function system_call(number, a, b, c, d, e, f) bind(c, name='syscall')
      import :: c_long
      integer(c_long), value :: number, a, b, c, d, e, f
      integer(c_long) :: system_call
    end function
  end interface
  integer(c_long), parameter :: move_pages = 279, getcpu = 309, zero = 0  ! on x86-64
  integer, parameter :: per_page = 512, page_count = 3072
  real(8) :: a(per_page, page_count), b(per_page, page_count)
  common /arrays/ a, b
  integer(c_long) :: pages(page_count), ignored
  integer(c_int) :: page_nodes(page_count), user_nodes(page_count), node
  integer :: page, pass, threads

  threads = 0
  !$omp parallel reduction(+:threads)
  threads = 1
  !$omp end parallel

  a = 1
  b = 2
  do pass = 1, 3
    !$omp parallel private(node, ignored)
    ignored = system_call(getcpu, zero, loc(node), zero, zero, zero, zero)
    !$omp do schedule(static)
    do page = 1, page_count
      a(:, page) = a(:, page) + b(:, page)
      pages(page) = loc(a(1, page))
      user_nodes(page) = node
    end do
    !$omp end parallel
  end do

  print '(f0.1)', sum(a)
  if (command_argument_count() > 0) then
    ignored = system_call(move_pages, zero, int(page_count, c_long), loc(pages), zero, loc(page_nodes), zero)
    print '(a, f5.3)', 'local=', real(count(page_nodes == user_nodes)) / page_count
  end if
end program
