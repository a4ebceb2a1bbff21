"""Claims: what each type says, the routes by which evidence can reach it, and its verdict."""
