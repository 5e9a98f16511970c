! libftbench for Fortran 2018, on MPI. Compile this file with your program; ftbench.h documents the calls.
!
! A communicator is the integer of `use mpi`, or comm%mpi_val of `use mpi_f08`. A box counts from 0.
! Declare a field as u(box%stride(2), box%count(2), box%count(3)), which is x, y, z, and a spectrum as
! s(box%stride(3), box%count(3), box%count(2)), which is x, z, y.
module ftbench
    use, intrinsic :: iso_c_binding
    implicit none
    private :: to_text

    integer(c_int), parameter :: FTB_VERSION = 1
    enum, bind(c)
        enumerator :: FTB_OK = 0, FTB_BAD_ARGUMENT, FTB_BAD_SIZE, FTB_BAD_OPTION, FTB_RANKS_DISAGREE, &
                      FTB_UNSUPPORTED, FTB_NO_MEMORY, FTB_FILE_ERROR, FTB_RUNTIME_ERROR
    end enum

    type, bind(c) :: ftb_box
        integer(c_int64_t) :: start(3), count(3), stride(3), elements
    end type

    type, bind(c) :: ftb_factor
        real(c_double) :: scale = 1
        type(c_ptr) :: along(3) = c_null_ptr
    end type

    ! Plans and options are type(c_ptr). c_null_ptr stands for the default options.
    interface
        integer(c_int) function ftb_plan_mpi(plan, comm, sizes, options) bind(c, name="ftb_plan_mpi_f")
            import
            type(c_ptr), intent(out) :: plan
            integer(c_int), value :: comm
            integer(c_int64_t), intent(in) :: sizes(3)
            type(c_ptr), value :: options
        end function
        integer(c_int) function ftb_plan_rma(plan, comm, sizes, options) bind(c, name="ftb_plan_rma_f")
            import
            type(c_ptr), intent(out) :: plan
            integer(c_int), value :: comm
            integer(c_int64_t), intent(in) :: sizes(3)
            type(c_ptr), value :: options
        end function
        type(ftb_box) function ftb_field_box(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function
        type(ftb_box) function ftb_spectrum_box(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function
        integer(c_int) function ftb_forward(plan, in, out) bind(c)
            import
            type(c_ptr), value :: plan
            type(*) :: in(*), out(*)
        end function
        integer(c_int) function ftb_backward(plan, in, out) bind(c)
            import
            type(c_ptr), value :: plan
            type(*) :: in(*), out(*)
        end function
        integer(c_int) function ftb_backward_scaled(plan, in, out, factor) bind(c)
            import
            type(c_ptr), value :: plan
            type(*) :: in(*), out(*)
            type(ftb_factor), intent(in) :: factor
        end function
        integer(c_int) function ftb_forward_batch(plan, count, in, out) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: count
            type(c_ptr), intent(in) :: in(*), out(*)
        end function
        integer(c_int) function ftb_backward_batch(plan, count, in, out) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: count
            type(c_ptr), intent(in) :: in(*), out(*)
        end function
        subroutine ftb_destroy(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end subroutine
        subroutine ftb_options_destroy(options) bind(c)
            import
            type(c_ptr), value :: options
        end subroutine

        type(c_ptr) function ftb_c_create_options(version) bind(c, name="ftb_options_create")
            import
            integer(c_int), value :: version
        end function
        integer(c_int) function ftb_c_set_option(options, name, word) bind(c, name="ftb_options_set")
            import
            type(c_ptr), value :: options
            character(kind=c_char), intent(in) :: name(*), word(*)
        end function
        type(c_ptr) function ftb_c_status_text(status) bind(c, name="ftb_status_text")
            import
            integer(c_int), value :: status
        end function
        type(c_ptr) function ftb_c_options_error(options) bind(c, name="ftb_options_error")
            import
            type(c_ptr), value :: options
        end function
        type(c_ptr) function ftb_c_plan_error(plan) bind(c, name="ftb_plan_error")
            import
            type(c_ptr), value :: plan
        end function
        integer(c_size_t) function ftb_c_strlen(text) bind(c, name="strlen")
            import
            type(c_ptr), value :: text
        end function
    end interface

contains

    type(c_ptr) function ftb_options_create()
        ftb_options_create = ftb_c_create_options(FTB_VERSION)
    end function

    integer(c_int) function ftb_options_set(options, name, word)
        type(c_ptr), intent(in) :: options
        character(*), intent(in) :: name, word
        ftb_options_set = ftb_c_set_option(options, trim(name)//c_null_char, trim(word)//c_null_char)
    end function

    function ftb_status_text(status) result(text)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: text
        text = to_text(ftb_c_status_text(status))
    end function

    function ftb_options_error(options) result(text)
        type(c_ptr), intent(in) :: options
        character(:), allocatable :: text
        text = to_text(ftb_c_options_error(options))
    end function

    function ftb_plan_error(plan) result(text)
        type(c_ptr), intent(in) :: plan
        character(:), allocatable :: text
        text = to_text(ftb_c_plan_error(plan))
    end function

    function to_text(string) result(text)
        type(c_ptr), intent(in) :: string
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        call c_f_pointer(string, letters, [ftb_c_strlen(string)])
        text = transfer(letters, repeat(" ", size(letters)))
    end function
end module
