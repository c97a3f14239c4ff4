/** Keeps materialised views equal to their queries. */
@NullMarked
package io.coldgate.gateway.view;

import org.jspecify.annotations.NullMarked;
