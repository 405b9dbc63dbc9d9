//! End-to-end tests, as modules of one binary so that they are linked once.

<<<<<<< HEAD
mod alerts;
=======
mod compiler;
>>>>>>> a988d14 (Add the orders and invoices examples, the compiler's tests, and the test and CI commands)
mod editor;
mod server;
