# @package model
_target_: hwad.NetworkRegressor
