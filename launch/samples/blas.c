// Multiplies a static matrix with OpenBLAS, which starts its threads as it is loaded.
#include <cblas.h>
#include <stdio.h>

enum { kOrder = 1024, kPasses = 1000 };
static double matrix[kOrder * kOrder];
static double vector[kOrder];
static double product[kOrder];

int main(void) {
  for (int index = 0; index < kOrder * kOrder; ++index) matrix[index] = index % 7;
  for (int index = 0; index < kOrder; ++index) vector[index] = index % 3;
  for (int pass = 0; pass < kPasses; ++pass)
    cblas_dgemv(CblasRowMajor, CblasNoTrans, kOrder, kOrder, 1, matrix, kOrder, vector, 1, 1,
                product, 1);
  printf("%.0f\n", cblas_dasum(kOrder, product, 1));
  return 0;
}
