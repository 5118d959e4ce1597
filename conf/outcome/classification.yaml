# Which class a person is in, such as patient or control.
{}
