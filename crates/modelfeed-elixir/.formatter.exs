[inputs: ["{mix,.formatter}.exs", "{examples,lib,test}/**/*.{ex,exs}"]]
