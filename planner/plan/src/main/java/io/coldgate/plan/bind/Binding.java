package io.coldgate.plan.bind;

/** What a name in an expression stands for. */
public sealed interface Binding permits TableColumn, OutputColumn {
    String name();
}
