! The Fortran module with the arrays that programs pass, on two ranks. The field is one wave.
program arrays
    use ftbench
    use mpi_f08
    implicit none
    integer(c_int64_t), parameter :: n(3) = [64, 6, 8]
    real(c_double), parameter :: pi = acos(-1d0)
    type(c_ptr) :: plan, options
    type(ftb_box) :: box
    complex(c_double_complex), allocatable :: u(:, :, :), s(:, :, :), ghosted(:, :, :), line(:), flat(:, :), turned(:, :)
    complex(c_float_complex) :: narrow(64, 6, 4)
    real(c_double), allocatable :: padded(:, :, :)
    complex(c_double_complex), allocatable :: velocity(:, :, :, :), modes(:, :, :, :)
    integer :: rank, i

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    allocate (u(64, 6, 4), s(64, 8, 3), line(64*6*4))
    do i = 1, 64
        u(i, :, :) = exp(cmplx(0, 2*pi*(i - 1)/64, c_double))
    end do

    call check(ftb_plan_mpi(plan, MPI_COMM_WORLD%mpi_val, n, c_null_ptr) == FTB_OK, "plan")
    call check(ftb_forward(plan, u, s) == FTB_OK, "dense arrays")
    call check(is_wave(s), "dense arrays")
    s = 0
    call check(ftb_forward(plan, u(1, 1, 1), s(1, 1, 1)) == FTB_OK, "first elements")
    call check(is_wave(s), "first elements")
    s = 0
    call through_assumed_size(u, s)
    call check(is_wave(s), "assumed size")
    line = reshape(u, shape(line))
    call check(ftb_forward(plan, line, line) == FTB_OK, "in place")
    call check(is_wave(reshape(line, shape(s))), "in place")
    call refused(ftb_forward(plan, u, line(2:)), "the output has 2 elements along y")
    call refused(ftb_forward(plan, narrow, s), "elements of 8 bytes")
    call refused(ftb_forward(plan, u(:, :, :4 - rank), s), "on rank 1, the input has 3 elements along z")
    call refused(ftb_backward(plan, u, s), "the input has 4 elements along y")
    call ftb_destroy(plan)

    options = ftb_options_create()
    box = ftb_box([32*rank, 0, 0], n/[2, 1, 1])
    call check(ftb_options_set_boxes(options, field=box) == FTB_OK, "boxes")
    call check(ftb_options_set(options, "order", "natural") == FTB_OK, "order")
    call check(ftb_plan_mpi(plan, MPI_COMM_WORLD%mpi_val, n, options) == FTB_OK, "plan with boxes")
    allocate (ghosted(0:33, 0:7, 0:9), source=(7d0, 0d0))
    do i = 1, 32
        ghosted(i, 1:6, 1:8) = u(32*rank + i, 1, 1)
    end do
    call check(ftb_forward(plan, ghosted(1:32, 1:6, 1:8), ghosted(1:32, 1:6, 1:8)) == FTB_OK, "sections")
    call check(is_wave(ghosted(1:32, 1:6, 1:8)) .and. count(abs(ghosted - 7) < 1d-9) == size(ghosted) - 32*6*8, "ghosts")
    call refused(ftb_forward(plan, ghosted, ghosted(1:32, 1:6, 1:8)), "the input has 34 elements along x")
    call refused(ftb_forward(plan, ghosted, ghosted), "the input has 34 elements along x")
    deallocate (s)
    allocate (s(0:31, -2:3, 5:12))
    s(:, :, :) = u(32*rank + 1:32*rank + 32, :, [1, 1, 1, 1, 1, 1, 1, 1])
    call check(ftb_forward(plan, s, s) == FTB_OK, "lower bounds")
    call check(is_wave(s), "lower bounds")
    call ftb_destroy(plan)

    call check(ftb_options_set_boxes(options) == FTB_OK, "no boxes")
    call check(ftb_options_set(options, "order", "transposed") == FTB_OK, "order")
    call check(ftb_plan_mpi(plan, MPI_COMM_WORLD%mpi_val, n/[1, 1, 8], options) == FTB_OK, "2D plan")
    allocate (flat, source=u(:, :3, 1))
    allocate (turned(32, 6))
    call check(ftb_forward(plan, flat, turned) == FTB_OK, "2D")
    call check(is_wave(8*reshape(turned, [32, 6, 1])), "2D")
    call ftb_destroy(plan)

    call check(ftb_options_set(options, "components", "3") == FTB_OK, "components")
    call check(ftb_plan_mpi(plan, MPI_COMM_WORLD%mpi_val, n, options) == FTB_OK, "plan with components")
    allocate (velocity(4, 0:65, 6, 4), modes(3, 64, 8, 3))
    do i = 1, 4
        velocity(i, 1:64, :, :) = i*u
    end do
    call check(ftb_forward(plan, velocity(2:, 1:64, :, :), modes) == FTB_OK, "components")
    call check(is_wave(modes(1, :, :, :)/2) .and. is_wave(modes(3, :, :, :)/4), "components")
    call refused(ftb_forward(plan, velocity(:, 1:64, :, :), modes), "the input must have the components side by side")
    call refused(ftb_forward(plan, u, modes), "the input has 1 elements along z")
    call ftb_destroy(plan)
    call check(ftb_options_set(options, "components", "1") == FTB_OK, "one component")

    call check(ftb_options_set(options, "type", "real") == FTB_OK, "type")
    call check(ftb_options_set(options, "pad", "2") == FTB_OK, "pad")
    call check(ftb_plan_mpi(plan, MPI_COMM_WORLD%mpi_val, n, options) == FTB_OK, "real plan")
    allocate (padded(66, 6, 5), source=0d0)
    padded(:64, :, :4) = u%re
    call check(ftb_forward(plan, padded, padded) == FTB_OK, "real, in place")
    call check(ftb_backward_scaled(plan, padded, padded, ftb_factor(scale=1d0/3072)) == FTB_OK, "back")
    call check(maxval(abs(padded(:64, :, :4) - u%re)) < 1d-13, "padded rows")
    call ftb_destroy(plan)
    call ftb_options_destroy(options)
    if (rank == 0) print "(a)", "done"
    call MPI_Finalize()

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop what//": "//ftb_plan_error(plan)
    end subroutine

    subroutine refused(status, cause)
        integer(c_int), intent(in) :: status
        character(*), intent(in) :: cause
        character(:), allocatable :: message
        message = ftb_plan_error(plan)
        call check(status == FTB_BAD_ARGUMENT .and. index(message, cause) > 0, cause)
    end subroutine

    logical function is_wave(modes)
        complex(c_double_complex), intent(in) :: modes(:, :, :)
        real(c_double) :: peak
        peak = merge(3072, 0, rank == 0)
        is_wave = abs(modes(2, 1, 1) - peak) < 1d-9 .and. abs(sum(abs(modes)) - peak) < 1d-8
    end function

    subroutine through_assumed_size(from, to)
        complex(c_double_complex) :: from(64, 6, *), to(*)
        call check(ftb_forward(plan, from, to) == FTB_OK, "assumed size")
    end subroutine
end program
