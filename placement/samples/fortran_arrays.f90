! Gives the Fortran module each kind of array, and prints what came of it, for the tests.
program fortran_arrays
  use numagauge
  implicit none
  type :: particle
    real :: position(3)
    integer(2) :: species
  end type particle
  integer, parameter :: n = 300000
  real(8) :: field(n)
  integer(8) :: step
  common /state/ step, field
  complex(8), allocatable :: cube(:, :, :)
  type(particle), allocatable :: particles(:)
  character(7), allocatable :: words(:)
  integer(1), pointer :: bytes(:)
  character(32) :: padded = "first-touch"

  allocate (cube(-9:30, 50, 64), particles(n), words(n), bytes(8*n))
  step = 7
  field = 1
  cube = (1, 2)
  particles = particle([1., 2., 3.], 4_2)
  words = "content"
  bytes = 5
  ! The linker leaves the OpenMP runtime out of a program that has no use for it.
  !$omp parallel
  !$omp barrier
  !$omp end parallel

  call show("common", numagauge_place(field, padded), field)
  call show("rank3", numagauge_place(cube, "clustered"), cube)
  call show("derived", numagauge_place(particles, "first-touch"), particles)
  call show("character", numagauge_place(words, "first-touch"), words)
  call show("pointer", numagauge_place(bytes, "first-touch"), bytes)
  call show("section", numagauge_place(cube(:, :, 33:), "first-touch"), cube(:, :, 33:))
  call show("strided", numagauge_place(field(::2), "first-touch"), field)
  call show("unknown", numagauge_place(field, "first-tuch"), field)
  call pass_assumed_size(field)
  print '(a,i0)', "empty=", numagauge_place(field(2:1), "first-touch")
  print '(a,i0)', "armed=", numagauge_place(field, "next-touch")
  print '(a,i0)', "released=", numagauge_release(field)
  print '(a,l1)', "intact=", step == 7 .and. all(field == 1) .and. all(cube == (1, 2)) &
    .and. all(particles%species == 4) .and. all(words == "content") .and. all(bytes == 5)

contains

  subroutine show(name, status, array)
    character(*), intent(in) :: name
    integer, intent(in) :: status
    class(*), dimension(..) :: array
    if (status == 0) then
      print '(2a,f5.3)', name, "=", numagauge_local_fraction(array)
    else
      print '(3a)', name, "=", numagauge_error()
    end if
  end subroutine show

  subroutine pass_assumed_size(array)
    real(8) :: array(*)
    call show("assumed", numagauge_place(array, "first-touch"), field)
  end subroutine pass_assumed_size

end program fortran_arrays
