// Solves the small systems of least-squares fits.
#pragma once

// Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix. The columns
// after the first `count` are right sides, and are replaced by their solutions.
static inline void ws_solve_normal_equations(int count, int columns, double system[][columns]) {
  for (int pivot = 0; pivot < count; pivot++) {
    for (int row = 0; row < count; row++) {
      if (row == pivot) continue;
      const double factor = system[row][pivot] / system[pivot][pivot];
      for (int c = 0; c < columns; c++) system[row][c] -= factor * system[pivot][c];
    }
  }
  for (int row = 0; row < count; row++) {
    for (int c = count; c < columns; c++) system[row][c] /= system[row][row];
  }
}
