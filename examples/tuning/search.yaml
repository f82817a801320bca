GlobalParameters:
  NumElementsToValidate: 0
BenchmarkProblems:
  - - {OperationType: GEMM, DataType: s, Batched: true}
    - ForkParameters:
        - MatrixInstruction:
            - [16, 16, 4, 1, 1, 2, 2, 2, 2]
            - [32, 32, 2, 1, 1, 2, 2, 2, 2]
        - DepthU: [8, 16, 32, 64]
LibraryLogic:
  ScheduleName: aquavanjaram
  ArchitectureName: gfx942
