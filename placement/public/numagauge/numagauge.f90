! numagauge's page placements for Fortran arrays that exist already. Compile this file with your
! program, since a compiled module suits only one compiler:
!
!   gfortran -fopenmp $(pkg-config --variable=fortran_module numagauge) solver.f90 \
!     $(pkg-config --libs numagauge)
!
! The functions are those of numagauge.h. They take a contiguous array of any type, kind and rank.
module numagauge
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: numagauge_place, numagauge_local_fraction, numagauge_release, numagauge_error

  type, bind(C) :: extent
    type(c_ptr) :: data
    integer(c_int64_t) :: elements
    integer(c_size_t) :: element_size
    logical(c_bool) :: is_contiguous
  end type extent

  interface
    integer(c_size_t) function element_size(array) bind(C, name="numagauge_fortran_element_size")
      import
      type(*), dimension(..) :: array
    end function element_size

    integer(c_int) function place(array, placement) bind(C, name="numagauge_fortran_place")
      import
      type(extent), intent(in) :: array
      character(kind=c_char), intent(in) :: placement(*)
    end function place

    real(c_double) function local_fraction(array) bind(C, name="numagauge_fortran_local_fraction")
      import
      type(extent), intent(in) :: array
    end function local_fraction

    integer(c_int) function release(array) bind(C, name="numagauge_fortran_release")
      import
      type(extent), intent(in) :: array
    end function release

    type(c_ptr) function error_text() bind(C, name="numagauge_error")
      import
    end function error_text

    integer(c_size_t) function length_of(text) bind(C, name="strlen")
      import
      type(c_ptr), value :: text
    end function length_of
  end interface

contains

  ! The argument is not declared contiguous, since the compiler would then pass a copy of a strided
  ! section. The public functions take class(*), which unlike type(*) accepts every type, but only
  ! for type(*) does gfortran tell an array's contiguity and element size truly.
  type(extent) function extent_of(array)
    type(*), dimension(..), target :: array
    extent_of = extent(c_null_ptr, size(array, kind=c_int64_t), 0, is_contiguous(array))
    if (extent_of%elements <= 0 .or. .not. extent_of%is_contiguous) return
    extent_of%data = c_loc(array)
    extent_of%element_size = element_size(array)
  end function extent_of

  ! Returns 0, or -1 with numagauge_error().
  integer function numagauge_place(array, placement)
    class(*), dimension(..), target :: array
    character(*), intent(in) :: placement
    numagauge_place = place(extent_of(array), trim(placement)//c_null_char)
  end function numagauge_place

  ! Returns a share from 0 to 1, or a negative number with numagauge_error().
  real(c_double) function numagauge_local_fraction(array)
    class(*), dimension(..), target :: array
    numagauge_local_fraction = local_fraction(extent_of(array))
  end function numagauge_local_fraction

  ! Returns 0, or -1 with numagauge_error().
  integer function numagauge_release(array)
    class(*), dimension(..), target :: array
    numagauge_release = release(extent_of(array))
  end function numagauge_release

  function numagauge_error() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    integer :: position
    call c_f_pointer(error_text(), letters, [length_of(error_text())])
    allocate (character(size(letters)) :: message)
    do position = 1, size(letters)
      message(position:position) = letters(position)
    end do
  end function numagauge_error

end module numagauge
