"""What maps a row to the kernel's space. The paper's models use the identity."""
