! libftbench for Fortran 2018, on MPI. Compile this file with your program; ftbench.h documents the calls.
!
! A communicator is the integer of `use mpi`, or comm%mpi_val of `use mpi_f08`. A box counts from 0.
! Declare a field as u(box%count(1), box%count(2), box%count(3)), which is x, y, z, and a transposed spectrum
! as s(box%count(1), box%count(3), box%count(2)), which is x, z, y. With padded rows, the first extent is their stride.
! With the option components, those come before all else, as in u(3, nx, ny, nz).
!
! ftb_forward and ftb_backward check the type and the shape of their arrays. They take a section, such as the
! inside of an array with ghost cells, without a copy.
module ftbench
    use, intrinsic :: iso_c_binding
    implicit none
    private :: to_text, address_of, locate, axes_in_memory, described, describe_both

    integer(c_int), parameter :: FTB_VERSION = 1
    enum, bind(c)
        enumerator :: FTB_OK = 0, FTB_BAD_ARGUMENT, FTB_BAD_SIZE, FTB_BAD_OPTION, FTB_RANKS_DISAGREE, &
                      FTB_UNSUPPORTED, FTB_NO_MEMORY, FTB_FILE_ERROR, FTB_RUNTIME_ERROR
    end enum

    type, bind(c) :: ftb_box
        integer(c_int64_t) :: start(3), count(3), stride(3) = 0, elements = 0
    end type

    type, bind(c) :: ftb_array
        type(c_ptr) :: data
        integer(c_int64_t) :: element_bytes, count(3), stride(3)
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
        integer(c_int64_t) function ftb_field_element_bytes(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function
        integer(c_int64_t) function ftb_spectrum_element_bytes(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function
        integer(c_int64_t) function ftb_components(plan) bind(c)
            import
            type(c_ptr), value :: plan
        end function
        integer(c_int) function ftb_options_set_boxes(options, field, spectrum) bind(c)
            import
            type(c_ptr), value :: options
            type(ftb_box), intent(in), optional :: field, spectrum
        end function
        integer(c_int) function ftb_forward_arrays(plan, count, in, out) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: count
            type(ftb_array), intent(in) :: in(*), out(*)
        end function
        integer(c_int) function ftb_backward_arrays(plan, count, in, out, factor) bind(c)
            import
            type(c_ptr), value :: plan
            integer(c_int), value :: count
            type(ftb_array), intent(in) :: in(*), out(*)
            type(ftb_factor), intent(in), optional :: factor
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

    integer(c_int) function ftb_forward(plan, in, out)
        type(c_ptr), intent(in) :: plan
        class(*), target :: in(..), out(..)
        type(ftb_array) :: field(1), spectrum(1)
        call describe_both(plan, in, out, field(1), spectrum(1))
        ftb_forward = ftb_forward_arrays(plan, 1, field, spectrum)
    end function

    integer(c_int) function ftb_backward(plan, in, out)
        type(c_ptr), intent(in) :: plan
        class(*), target :: in(..), out(..)
        type(ftb_array) :: field(1), spectrum(1)
        call describe_both(plan, out, in, field(1), spectrum(1))
        ftb_backward = ftb_backward_arrays(plan, 1, spectrum, field)
    end function

    integer(c_int) function ftb_backward_scaled(plan, in, out, factor)
        type(c_ptr), intent(in) :: plan
        class(*), target :: in(..), out(..)
        type(ftb_factor), intent(in) :: factor
        type(ftb_array) :: field(1), spectrum(1)
        call describe_both(plan, out, in, field(1), spectrum(1))
        ftb_backward_scaled = ftb_backward_arrays(plan, 1, spectrum, field, factor)
    end function

    integer(c_intptr_t) function address_of(x)
        type(*), target :: x(..)
        address_of = transfer(c_loc(x), address_of)
    end function

    ! The address of its first element, and the bytes to the next one along each dimension.
    subroutine locate(x, first, steps)
        class(*), target :: x(..)
        integer(c_intptr_t), intent(out) :: first, steps(4)
        integer :: i, j, k, l
        first = 0
        steps = 0
        if (size(x) == 0) return
        select rank (x) ! where some compilers keep the caller's lower bounds
        rank (1)
            i = lbound(x, 1)
            first = address_of(x(i))
            if (size(x) > 1) steps(1) = address_of(x(i + 1)) - first
        rank (2)
            i = lbound(x, 1)
            j = lbound(x, 2)
            first = address_of(x(i, j))
            if (size(x, 1) > 1) steps(1) = address_of(x(i + 1, j)) - first
            if (size(x, 2) > 1) steps(2) = address_of(x(i, j + 1)) - first
        rank (3)
            i = lbound(x, 1)
            j = lbound(x, 2)
            k = lbound(x, 3)
            first = address_of(x(i, j, k))
            if (size(x, 1) > 1) steps(1) = address_of(x(i + 1, j, k)) - first
            if (size(x, 2) > 1) steps(2) = address_of(x(i, j + 1, k)) - first
            if (size(x, 3) > 1) steps(3) = address_of(x(i, j, k + 1)) - first
        rank (4)
            i = lbound(x, 1)
            j = lbound(x, 2)
            k = lbound(x, 3)
            l = lbound(x, 4)
            first = address_of(x(i, j, k, l))
            if (size(x, 1) > 1) steps(1) = address_of(x(i + 1, j, k, l)) - first
            if (size(x, 2) > 1) steps(2) = address_of(x(i, j + 1, k, l)) - first
            if (size(x, 3) > 1) steps(3) = address_of(x(i, j, k + 1, l)) - first
            if (size(x, 4) > 1) steps(4) = address_of(x(i, j, k, l + 1)) - first
        rank default
            first = address_of(x)
        end select
    end subroutine

    ! From the fastest to the slowest. For an array of two dimensions, an axis of one point comes last.
    function axes_in_memory(box, dimensions) result(axes)
        type(ftb_box), intent(in) :: box
        integer, intent(in) :: dimensions
        integer :: axes(3), i
        integer(c_int64_t) :: keys(3)
        keys = 2*abs(box%stride) + merge(1, 0, box%count > 1)
        if (dimensions == 2 .and. any(box%count == 1)) keys(findloc(box%count, 1, 1, back=.true.)) = huge(keys) - 1
        do i = 1, 3
            axes(i) = minloc(keys, 1)
            keys(axes(i)) = huge(keys)
        end do
    end function

    ! What does not suit the box is described as it is, so that all ranks refuse it together.
    type(ftb_array) function described(x, box, element_bytes, components, in_place) result(array)
        class(*), target :: x(..)
        type(ftb_box), intent(in) :: box
        integer(c_int64_t), intent(in) :: element_bytes, components
        logical, intent(in) :: in_place
        integer(c_intptr_t) :: first, steps(4)
        integer(c_int64_t) :: bytes, short, extents(rank(x))
        integer :: axes(3), n, lead
        logical :: has_axes
        call locate(x, first, steps)
        bytes = storage_size(x)/8
        lead = merge(1, 0, components > 1) ! dimensions before those of the axes
        n = rank(x) - lead
        has_axes = n == 3 .or. (n == 2 .and. any(box%count == 1))
        axes = axes_in_memory(box, n)
        array = ftb_array(transfer(first, c_null_ptr), merge(element_bytes, bytes, in_place), box%count, box%stride)
        if (rank(x) == 0 .or. size(x) < 0 .or. any(box%count == 0)) return
        extents = shape(x, c_int64_t)
        if (lead == 1 .and. .not. in_place) then
            if (n == 2 .and. extents(1) /= components) has_axes = .false.
            if ((has_axes .and. extents(1) /= components) .or. (extents(1) > 1 .and. steps(1) /= bytes)) array%element_bytes = 0
        end if
        if (in_place .or. .not. has_axes) then
            if (rank(x) == 1 .and. .not. in_place .and. size(x) > 1) array%stride = box%stride*(steps(1)/bytes)
            short = components + sum((box%count - 1)*abs(box%stride)) - size(x, kind=c_int64_t)*bytes/element_bytes
            if ((rank(x) > 1 .or. in_place) .and. .not. is_contiguous(x)) array%count(axes(3)) = 0
            if (short > 0) array%count(axes(3)) = max(0_c_int64_t, box%count(axes(3)) - 1 - (short - 1)/abs(box%stride(axes(3))))
            return
        end if
        array%count(axes(:n)) = extents(lead + 1:)
        array%stride(axes(:n)) = steps(lead + 1:lead + n)/bytes
        if (all(array%stride == box%stride .or. box%count == 1)) then ! rows may be padded, and planes to spare
            array%count(axes(1)) = min(array%count(axes(1)), box%count(axes(1)))
            array%count(axes(n)) = min(array%count(axes(n)), box%count(axes(n)))
        end if
    end function

    ! One array that serves as both has the type and the shape of one side at most, so its size is checked.
    subroutine describe_both(plan, u, s, field, spectrum)
        type(c_ptr), intent(in) :: plan
        class(*), target :: u(..), s(..)
        type(ftb_array), intent(out) :: field, spectrum
        logical :: field_suits, spectrum_suits
        integer(c_int64_t) :: components
        components = ftb_components(plan)
        field = described(u, ftb_field_box(plan), max(1_c_int64_t, ftb_field_element_bytes(plan)), components, .false.)
        spectrum = described(s, ftb_spectrum_box(plan), max(1_c_int64_t, ftb_spectrum_element_bytes(plan)), components, .false.)
        if (.not. c_associated(field%data, spectrum%data)) return
        field_suits = suits(field, ftb_field_box(plan), ftb_field_element_bytes(plan))
        spectrum_suits = suits(spectrum, ftb_spectrum_box(plan), ftb_spectrum_element_bytes(plan))
        if (.not. (field_suits .or. spectrum_suits .or. rank(u) == 1)) return
        if (.not. field_suits) field = described(u, ftb_field_box(plan), ftb_field_element_bytes(plan), components, .true.)
        if (.not. spectrum_suits) &
            spectrum = described(s, ftb_spectrum_box(plan), ftb_spectrum_element_bytes(plan), components, .true.)
    contains
        logical function suits(array, box, element_bytes)
            type(ftb_array), intent(in) :: array
            type(ftb_box), intent(in) :: box
            integer(c_int64_t), intent(in) :: element_bytes
            suits = array%element_bytes == element_bytes .and. all(array%count == box%count)
        end function
    end subroutine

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
