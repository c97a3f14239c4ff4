/**
 * Works out which archived rows a statement could meet, without asking the server, and shares that between sessions. A
 * statement that can meet none is relayed.
 */
package io.coldgate.execution.hot;
