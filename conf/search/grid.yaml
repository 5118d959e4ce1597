# Every point of the grid is tried.
{}
