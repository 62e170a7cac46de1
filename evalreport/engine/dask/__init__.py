"""The same analysis on a Dask cluster. Nothing here is imported unless the config names one.

workers     the connection, and how work is handed out and merged
code        whether a worker runs the same code as the driver
trimming    keeps workers from seeming full
chunks      files and row groups → tables on the workers, and a small summary of each
layout      which chunks hold the same rows
shuffle     rows to the partition of their id, where no chunks do
pieces      some rows of a file, which know where they came from
partitions  tables that hold the same ids → Rows
faults      the partitions' errors → the one that a single machine would give
read        those steps in order
bins        sketches of scores → cuts, and how far a metric on them can be from exact
passes      what a worker does with its rows
rowset      those passes in order, as the analysis asks for them
"""
