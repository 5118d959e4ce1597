"""What happens to the rows before the model: preprocessing, selection and resampling."""
